VERSION = 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PREFIX ?= /usr/local
# `memwatch record` finds the library in lib, lib64 or lib/<multiarch> under the prefix.
LIBDIR ?= $(PREFIX)/lib
LDCONFIG ?= /sbin/ldconfig

.DEFAULT_GOAL = all
.DELETE_ON_ERROR:
.PHONY: all clean install uninstall dist deb

ifeq ($(shell [ "$$($(CC) -dumpversion | cut -d . -f 1)" -ge 16 ] && echo new),)
ifneq ($(filter-out clean uninstall dist,$(or $(MAKECMDGOALS),all)),)
$(error memwatch needs GCC 16 or later, and $(CC) is not: name one with CC=)
endif
endif

# CI sets WERROR=-Werror.
BASE_CFLAGS = -std=gnu23 -D_GNU_SOURCE -DMW_VERSION='"$(VERSION)"' -Wall -Wextra $(WERROR) -Iinclude

include preload/build.mk
include postproc/build.mk
include docs/build.mk
-include examples/build.mk
-include tests/build.mk

all: $(BUILD)/libmemwatch.so $(BUILD)/memwatch $(MAN_PAGES)

clean:
	rm -rf $(BUILD)

# Calls $(1) with the mode, source and destination of each installed file but the man pages.
define for_installed
	$(call $(1),755,$(BUILD)/memwatch,$(PREFIX)/bin/memwatch)
	$(call $(1),644,$(BUILD)/libmemwatch.so,$(LIBDIR)/libmemwatch.so)
	$(call $(1),644,include/memwatch.h,$(PREFIX)/include/memwatch.h)
	$(call $(1),644,postproc/cli/completion.bash,$(PREFIX)/share/bash-completion/completions/memwatch)
endef
install_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = rm -f "$(DESTDIR)$(3)"
MAN_FOLDER = $(DESTDIR)$(PREFIX)/share/man/man1
DOC_FOLDER = $(DESTDIR)$(PREFIX)/share/doc/memwatch

# The loader finds a bare libmemwatch.so through its cache, which only root may write.
update_loader = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || $(LDCONFIG))

install: all
	$(call for_installed,install_file)
	install -D -m 644 -t "$(DOC_FOLDER)" LICENSE $(wildcard README.md CHANGELOG.md)
	install -D -m 644 -t "$(DOC_FOLDER)/docs" $(wildcard docs/*.md docs/*.png)
	$(if $(MAN_PAGES),install -D -m 644 -t "$(MAN_FOLDER)" $(MAN_PAGES),@echo "No man pages: they need scdoc.")
	$(update_loader)
	@[ -n "$(DESTDIR)" ] || $(LDCONFIG) -p | grep -q libmemwatch.so || \
		echo "The loader does not search $(LIBDIR): use 'memwatch record', or LD_PRELOAD=$(LIBDIR)/libmemwatch.so"

uninstall:
	$(call for_installed,remove_file)
	rm -f $(MAN_NAMES:%="$(MAN_FOLDER)/%")
	rm -rf "$(DOC_FOLDER)"
	$(update_loader)

# The last commit, not the working files.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=memwatch-$(VERSION)/ -o $(BUILD)/memwatch-$(VERSION).tar.gz HEAD

DEB_FOLDER = $(abspath $(BUILD))/deb
DEB_ROOT = $(DEB_FOLDER)/debian/memwatch

# dpkg-shlibdeps reads the dependencies off the binaries. It insists on a debian/control, even an empty one.
# It must find the distribution's libgcc_s before a separately installed compiler's.
deb: all
	rm -rf "$(DEB_FOLDER)"
	$(MAKE) install DESTDIR="$(DEB_ROOT)" PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	cat LICENSE docs/notices.md >"$(DEB_ROOT)/usr/share/doc/memwatch/copyright"
	find "$(DEB_ROOT)" -name '*.1' -exec gzip -9n {} +
	mkdir "$(DEB_ROOT)/DEBIAN" && touch "$(DEB_FOLDER)/debian/control"
	cd "$(DEB_FOLDER)" && dpkg-shlibdeps -l/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) \
		debian/memwatch/usr/bin/memwatch debian/memwatch/usr/lib/*/libmemwatch.so
	sed -e 's/@VERSION@/$(VERSION)/' -e "s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" \
		-e "s/@DEPENDS@/$$(sed -n 's/^shlibs:Depends=//p' "$(DEB_FOLDER)/debian/substvars")/" \
		-e "s/@SIZE@/$$(du -sk "$(DEB_ROOT)" | cut -f 1)/" .ci/deb-control >"$(DEB_ROOT)/DEBIAN/control"
	chmod -R u=rwX,go=rX "$(DEB_ROOT)"
	dpkg-deb --root-owner-group --build "$(DEB_ROOT)" $(BUILD)
