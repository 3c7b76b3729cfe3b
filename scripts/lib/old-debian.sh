# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The archives of older Debians, for their kernels. Source this after debian.sh.

# old_suite_of SERIES: prints the Debian that has that kernel, unless it is the toolchain's.
old_suite_of() {
	case $1 in
	6.1) echo bookworm ;;
	5.10) echo bullseye ;;
	esac
}

# archive_for SERIES: if that kernel is an older Debian's, in_archive looks there from now on, on the toolchain's mirrors.
archive_for() {
	OLD_SUITE=$(old_suite_of "$1")
	[[ $OLD_SUITE ]] || return 0
	# shellcheck disable=SC2317 # The caller's steps use it.
	in_archive() {
		local dir=$CACHE/apt-$OLD_SUITE
		mkdir -p "$dir/lists/partial"
		# Debian 11's security archive lists arm64 kernels whose files are gone.
		[[ -s $dir/sources.list ]] ||
			sed -nE "s/^(deb .*) $SUITE(-security)? /\1 $OLD_SUITE\2 /p" /etc/apt/sources.list |
			grep -v bullseye-security >"$dir/sources.list"
		flock "$dir" "$1" -q -o "Dir::Etc::SourceList=$dir/sources.list" -o "Dir::State::Lists=$dir/lists" \
			-o "Dir::Cache=$dir" -o APT::Sandbox::User= -o APT::Architectures=amd64,arm64 "${@:2}"
	}
}
