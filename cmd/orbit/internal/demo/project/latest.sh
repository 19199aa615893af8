#!/bin/sh
# Prints the latest of the versions given, each written MAJOR.MINOR.PATCH.
printf '%s\n' "$@" | sort | tail -n 1
