# Sourced by the scripts that fetch Debian's packages into $folder, which needs no root.

own_apt() {
  apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder/cache" "$@"
}

# Unpacks a package, and those of its dependencies that the system lacks.
unpack_from_debian() {
  command -v apt-get >/dev/null || return
  mkdir -p "$folder/lists/partial" "$folder/cache/archives/partial"
  # One unreachable source fails the update, yet the others may have the package.
  own_apt update
  own_apt -o Debug::NoLocking=1 install --yes --download-only --reinstall --no-install-recommends "$1" &&
    find "$folder/cache/archives" -name '*.deb' -exec dpkg-deb -x {} "$folder" \;
  rm -rf "$folder/lists" "$folder/cache"
}
