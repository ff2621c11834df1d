#!/usr/bin/env bash
# Checks that includes run down the table of layers in docs/architecture.md, and that CUDA's stay in their folders.
set -euo pipefail
cd "$(dirname "$0")/../.."

grep -rE '^ *# *include *["<]' apps include kernels lib tests --include='*.[ch]pp' --include='*.cu*' --include='*.inl' |
  awk '
    function layerOf(path,    folder) {
      for (folder in row) if (index(path, folder) == 1) return folder
    }
    function fail(cause) { print file ": " cause; failed = 1 }

    FILENAME != "-" {
      if (/^## /) inTable = $2 == "Layers"
      if (!inTable || split($0, cells, "|") < 3) next
      for (i = split(cells[2], folders, "`") - 1; i > 1; i -= 2) row[folders[i]] = FNR
      next
    }
    {
      file = substr($0, 1, index($0, ":") - 1)
      from = layerOf(file)
      split($0, parts, /["<>]/)
      header = parts[2]
      if (header ~ /^(cuda|cub\/|npp)/ && from !~ /^(kernels\/cuda|lib\/device|apps\/bench|tests)\/$/)
        fail(header " is CUDA")
      to = layerOf(header) layerOf("lib/" header) layerOf("include/" header)
      if (from ~ /^include/ && to != "" && to != from) fail(header " is not installed")
      if (from == "") fail("its folder is not in the table")
      else if (to == "" && /"/ && header !~ /^hwy\//) fail(header " does not start with a folder of the table")
      else if (to != "" && to != from && row[to] <= row[from]) fail(header " is not below " from)
      count += to != ""
    }
    END {
      print count + 0 " includes checked"
      exit failed || count == 0
    }' docs/architecture.md -
