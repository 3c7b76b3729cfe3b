# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds the modules, and leaves them where users and `make install` look.

# has_crates KDIR: whether it can do without the backport.
has_crates() {
	! "$TOP/backport/needed" "$1"
}

# Prints where the backport's crates come from: the user's choice, a tarball's copy, or else Debian.
linux_7_3() {
	if [[ ${LINUX_7_3:-} ]]; then
		realpath -m "$LINUX_7_3"
	elif [[ -d $TOP/backport/linux || $(uname -m) != x86_64 ]]; then
		echo "$TOP/backport/linux"
	else
		local debian
		debian=$("$TOP/scripts/setup/debian-kernel")
		echo "$debian/source"
	fi
}

# kbuild KDIR OUT ARGUMENT...: builds into OUT, and writes nothing to the checkout.
kbuild() {
	local linux
	mkdir -p "$2"
	if has_crates "$1"; then
		make -C "$1" M="$TOP" MO="$2" "${@:3}" modules
		return
	fi
	linux=$(linux_7_3)
	# Before 6.13 Linux can build only beside the source, so OUT gets links to that.
	find "$2" -type l -delete
	cp -rs --no-preserve=mode -t "$2" "$TOP"/{Kbuild,backport,drivers,samples}
	make -C "$1" M="$2" LINUX_7_3="$linux" "${@:3}" modules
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
	# In Debian 12's headers, kernel.release is not what `uname -r` prints.
	cut -sd'"' -f2 "$1/include/generated/utsrelease.h" >"$3/release"
}
