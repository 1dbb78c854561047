# For the build profile pkg.berth.freeware: all of Berth under /opt/freeware, with its configuration.
PREFIX = /opt/freeware
SYSCONFDIR = $(PREFIX)/etc/berth
