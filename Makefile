VERSION = 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

.DEFAULT_GOAL = all
.DELETE_ON_ERROR:
.PHONY: all clean

# CI sets WERROR=-Werror.
BASE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DMW_VERSION='"$(VERSION)"' -Wall -Wextra $(WERROR) -Iinclude

include preload/build.mk
include postproc/build.mk
-include examples/build.mk
-include tests/build.mk

all: $(BUILD)/libmemwatch.so $(BUILD)/memwatch

clean:
	rm -rf $(BUILD)
