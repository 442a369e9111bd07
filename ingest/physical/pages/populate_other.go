//go:build !linux

package pages

func (*slab) populate() {}
