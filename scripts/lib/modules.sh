# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds the modules, and leaves them where users and `make install` look.

# kbuild KDIR OUT ARGUMENT...: builds into OUT, and writes nothing to the checkout.
kbuild() {
	mkdir -p "$2"
	make -C "$1" M="$TOP" MO="$2" "${@:3}" modules
}

# kbuild_for KERNEL OUT ARGUMENT...: the same, with the sample, for a result of scripts/setup/kernel.
kbuild_for() {
	local args
	mapfile -t args <"$1/make-args"
	kbuild "$1/kdir" "$2" -j"$JOBS" "${args[@]}" CONFIG_RUST_PMU_SAMPLE=m "${@:3}"
}

# publish_modules KDIR OUT DIR: DIR gets the library, the drivers, and their kernel's release and architecture.
publish_modules() {
	rm -rf "$3"
	mkdir -p "$3"
	sed '/sample/d; s/\.o$/.ko/' "$2/modules.order" | (cd "$2" && xargs cp -t "$3")
	if grep -qx CONFIG_ARM64=y "$1/.config"; then echo arm64; else echo amd64; fi >"$3/architecture"
	cp "$1/include/config/kernel.release" "$3/release"
}
