// Package ship tests what is shipped: the binaries, the image, the Helm chart and
// the examples of deployment. Its tests need more tools than Go, so they carry
// the build tag "ship", and `make check-deploy` and `make check-dist` run them.
package ship
