# What is shipped, and its checks. The Makefile includes this.

ARCHES   ?= amd64 arm64
CC_amd64 ?= x86_64-linux-gnu-gcc
CC_arm64 ?= aarch64-linux-gnu-gcc

# The bytes must depend on the commit and the compilers alone, so no setting of
# the builder's gets through.
DIST_ENV := GOOS=linux GOAMD64=v1 GOARM64=v8.0 GOFLAGS=-mod=readonly GOEXPERIMENT= GOWORK=off \
	CGO_ENABLED=1 CGO_CFLAGS='-O2 -g' CGO_CPPFLAGS= CGO_LDFLAGS='-O2 -g'
BINARIES := $(ARCHES:%=dist/straum-linux-%)

CONDA        ?= micromamba
DEPLOY_TOOLS := $(CURDIR)/bin/.deploy-tools

SHIP_TEST = postgres=$$(scripts/need postgres) && STRAUM_PG_BIN=$$postgres go test $(TAGS),ship -count=1 $(TESTFLAGS) ./e2e/ship

.PHONY: dist $(BINARIES) check-alerts check-deploy check-dist

dist: $(BINARIES)
	cd dist && sha256sum $(notdir $^) >SHA256SUMS

$(BINARIES): dist/straum-linux-%:
	@command -v $(CC_$*) >/dev/null || { \
		echo "$(CC_$*) is missing: install it (apt install gcc-$(subst _,-,$(CC_$*:-gcc=)) libc6-dev-$*-cross)," \
			"name another as CC_$*, or leave $* out of ARCHES" >&2; exit 1; }
	$(DIST_ENV) GOARCH=$* CC='$(CC_$*)' go build $(TAGS) -trimpath -buildvcs=false \
		-ldflags '$(strip $(STAMP) $(STATIC)) -buildid=' -o $@ ./cmd/straum

check-alerts:
	promtool=$$(scripts/need promtool) && cd examples/prometheus && \
	"$$promtool" check rules alerts.yml && "$$promtool" test rules alerts_test.yml

# The workflows, the chart on a real control plane, and the examples of deployment.
check-deploy: build bin/.deploy-tools/bin/helm
	@export PATH="$(DEPLOY_TOOLS)/bin:$$PATH" STRAUM_BIN="$(BIN)" && \
	shellcheck=$$(scripts/need shellcheck) && actionlint -shellcheck "$$shellcheck" && \
	$(SHIP_TEST) -run '^Test(Chart|Example)'

bin/.deploy-tools/bin/helm:
	$(CONDA) create --quiet --yes --prefix "$(DEPLOY_TOOLS)" --override-channels --channel conda-forge \
		actionlint docker-compose etcd kubernetes-client 'kubernetes-helm>=4' 'kubernetes-server>=1.30'

# The binaries and the image, before a release. It is slow, and needs root, buildah, qemu-user and systemd's programs.
check-dist: dist
	@$(SHIP_TEST) -timeout=90m -run '^TestDist'
