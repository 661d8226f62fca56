#!/usr/bin/env bash
. rainband.sh

process() { emit "$1"; }

run_bolt
