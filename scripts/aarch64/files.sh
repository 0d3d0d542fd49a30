# shellcheck shell=bash
# The files of the emulated machine: Debian's arm64 packages, unpacked but never configured, which
# would have to be emulated. Its root is also what the cross compiler links against.

cache=${HEAPLEDGER_RELEASES:-/var/cache/heapledger}/aarch64
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) # That of the cross compiler's own glibc.
machine_root=$cache/$suite
kernel_suite=trixie # The first that has a kernel with pages of 16 KiB.

# arm_apt SUITE ARGUMENT...: apt-get with lists of its own, which leaves this machine's dpkg alone.
arm_apt() {
  local state=$cache/apt-$1 keys=/usr/share/keyrings/debian-archive-keyring.gpg
  mkdir -p "$state"/{lists,archives}/partial
  echo "deb [signed-by=$keys] $(debian_mirror) $1 main" >"$state/sources.list"
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none \
    -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceParts=- \
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::State="$state" \
    -o Dir::State::status=/dev/null -o Dir::Cache="$state" "${@:2}" </dev/null
}

# unpack FILE DIRECTORY [TAR_OPTION...]
unpack() {
  dpkg-deb --fsys-tarfile "$1" | tar -x -C "$2" --keep-directory-symlink --no-same-owner \
    --no-same-permissions --exclude=./usr/share/{doc,man,locale,info} "${@:3}"
}

# register FILE: tells the machine's dpkg of it, so that a .deb's dependencies can be found there.
register() {
  local admin=$machine_root/var/lib/dpkg name kind
  name=$(dpkg-deb --field "$1" Package)
  if [[ $(dpkg-deb --field "$1" Multi-Arch) == same ]]; then name+=:arm64; fi
  mkdir -p "$admin"/{info,updates}
  echo 1 >"$admin/info/format"
  { dpkg-deb --field "$1" && printf 'Status: install ok installed\n\n'; } >>"$admin/status"
  sed 's|^\.||; s|/$||; s|^$|/.|' >"$admin/info/$name.list"
  for kind in shlibs symbols; do
    dpkg-deb --info "$1" $kind >"$admin/info/$name.$kind" 2>/dev/null || rm "$admin/info/$name.$kind"
  done
}

# What the packages' own scripts would have done, as far as the tests need it.
finish_root() {
  local link pair
  # The cross linker would follow these into this machine's files.
  find "$machine_root/usr/lib" -type l -lname '/*' | while read -r link; do
    ln -sfrn "$machine_root$(readlink "$link")" "$link"
  done
  for pair in awk:mawk cc:gcc c++:g++ which:which.debianutils; do
    ln -sf "${pair#*:}" "$machine_root/usr/bin/${pair%:*}"
  done
  cp "$machine_root/usr/share/base-passwd/passwd.master" "$machine_root/etc/passwd"
  cp "$machine_root/usr/share/base-passwd/group.master" "$machine_root/etc/group"
  # Bytecode is the same for every CPU, and this release's python3 is the machine's.
  find "$machine_root/usr/lib" -maxdepth 1 -name 'python3.*' \
    -exec /usr/bin/python3 -m compileall -q -s "$machine_root" -p / {} +
  echo '127.0.0.1 localhost' >"$machine_root/etc/hosts"
}

# make_root GROUP...: adds those groups of packages.txt, unless it has them.
make_root() {
  local wanted file directory state=$cache/apt-$suite
  mkdir -p "$machine_root"/{usr/{bin,sbin,lib},dev,proc,sys,tmp,run,root}
  for directory in bin sbin lib; do ln -sfn "usr/$directory" "$machine_root/$directory"; done
  touch "$machine_root"/.{asked,unpacked}
  mapfile -t wanted < <(packages_of "$@" | tr -d '?' | grep -vxFf "$machine_root/.asked")
  ((${#wanted[@]})) || return 0
  echo "Unpacking arm64 packages into $machine_root" >&2
  arm_apt "$suite" update >&2
  arm_apt "$suite" install --download-only --no-install-recommends "${wanted[@]}" >&2
  for file in "$state"/archives/*.deb; do
    if grep -qxF "${file##*/}" "$machine_root/.unpacked"; then continue; fi
    unpack "$file" "$machine_root" --verbose | register "$file"
    echo "${file##*/}" >>"$machine_root/.unpacked"
  done
  finish_root
  printf '%s\n' "${wanted[@]}" >>"$machine_root/.asked"
}

# make_kernel FLAVOUR: its image, and the modules that reach this machine's files.
make_kernel() {
  local kernel=$cache/kernel-$1 package
  [[ -d $kernel ]] && return
  echo "Unpacking linux-image-$1 into $kernel" >&2
  arm_apt "$kernel_suite" update >&2
  package=$(arm_apt "$kernel_suite" install --print-uris --no-install-recommends "linux-image-$1" |
    grep -oE ' linux-image-[0-9][^_]*')
  rm -rf "$kernel.partial"
  mkdir "$kernel.partial"
  (
    cd "$kernel.partial" || exit
    arm_apt "$kernel_suite" download "${package# }" >&2
    unpack ./*.deb . --wildcards --transform 's|.*/||' './boot/vmlinuz-*' \
      '*/'{virtio_mmio,netfs,9pnet,9pnet_virtio,9p,overlay}.ko.xz
    unxz ./*.xz
    mv vmlinuz-* image
    rm ./*.deb
  )
  mv "$kernel.partial" "$kernel"
}
