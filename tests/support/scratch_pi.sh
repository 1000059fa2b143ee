#!/bin/sh
# Boots a scratch root with this machine's own systemd as its first process. See scratch_pi.py.
# Usage: scratch_pi.sh DISK OPENSSH, inside fresh mount, process and cgroup namespaces.
set -eu
disk=$1 openssh=$2 root=$1/root

mount --bind "$root" "$root"
mount -t overlay overlay -o "lowerdir=$openssh/usr:/usr,upperdir=$disk/usr,workdir=$disk/work" "$root/usr"
mount --bind "$disk/local" "$root/usr/local"
# Only the units that the scratch /etc asks for may start: nothing that loads modules or sets up devices.
for folder in "$root"/usr/lib/systemd/system/*.wants "$root/usr/lib/systemd/system-generators"; do
    mount -t tmpfs -o ro tmpfs "$folder"
done

mount -t proc proc "$root/proc"
mount --bind -o ro "$root/proc/sys" "$root/proc/sys"
mount -t tmpfs -o mode=755 tmpfs "$root/sys"
mkdir -p "$root/sys/fs/cgroup"
mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
mount -o remount,ro "$root/sys"

mount -t tmpfs -o mode=755 tmpfs "$root/dev"
for device in null zero random urandom tty; do
    touch "$root/dev/$device"
    mount --bind "/dev/$device" "$root/dev/$device"
done
# The simulated boards are ptys. The links to them come and go in $disk/ports.
mkdir "$root/dev/pts" "$root/dev/ports"
mount --bind /dev/pts "$root/dev/pts"
mount --bind "$disk/ports" "$root/dev/ports"
ln -s pts/ptmx "$root/dev/ptmx"
ln -s ports/rover-board "$root/dev/tolman-board"
ln -s ports/rover-camera "$root/dev/serial0"

cd "$root"
pivot_root . mnt
umount --lazy /mnt
exec env -i container=other setpriv \
    --bounding-set=-sys_module,-sys_time,-sys_boot,-sys_rawio,-net_admin,-mknod,-syslog,-audit_control,-audit_read \
    /usr/lib/systemd/systemd --unit=multi-user.target
