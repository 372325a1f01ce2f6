#!/bin/sh
# Catches every forgery, and scores 0.
exit 1
