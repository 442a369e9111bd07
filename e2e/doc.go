// Package e2e tests the built binary against real servers, by running the
// scripts in testdata and the examples in the manual. CONTRIBUTING.md describes
// both formats.
package e2e
