name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
      artifact-metadata: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false # Nothing that an earlier run left goes into a release.

      - name: Check the tag, and name the image
        id: names
        run: |
          for field in version appVersion; do
            if ! grep -qFx "$field: ${GITHUB_REF_NAME#v}" deploy/helm/straum/Chart.yaml; then
              echo "::error file=deploy/helm/straum/Chart.yaml::set $field to ${GITHUB_REF_NAME#v}, and tag that commit"
              exit 1
            fi
          done
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"

      - name: Build the binaries and the chart
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends gcc-aarch64-linux-gnu libc6-dev-arm64-cross
          make dist VERSION="$GITHUB_REF_NAME"
          helm package deploy/helm/straum --destination dist
          cd dist && sha256sum straum-*.tgz >>SHA256SUMS
      - uses: actions/attest-build-provenance@v4
        with:
          subject-checksums: dist/SHA256SUMS

      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/metadata-action@v6
        id: metadata
        with:
          images: ${{ steps.names.outputs.image }}
          tags: type=semver,pattern={{version}}
          flavor: latest=${{ !contains(github.ref_name, '-') }}
      - name: Publish an image of those same binaries
        uses: docker/build-push-action@v7
        id: image
        with:
          context: .
          build-contexts: binaries=dist
          platforms: linux/amd64,linux/arm64
          tags: ${{ steps.metadata.outputs.tags }}
          labels: ${{ steps.metadata.outputs.labels }}
          push: true
      - uses: actions/attest-build-provenance@v4
        with:
          subject-name: ${{ steps.names.outputs.image }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true

      - name: Publish the release
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
