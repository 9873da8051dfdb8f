"""The systemd unit of a bundle. It holds no text of the user's."""

from meshflock.deploy.programs.manifest import Program

HOME = "/opt/meshflock"


def unit_of(program: Program) -> str:
    return f"""\
[Unit]
Description=meshflock {program}
Wants=network-online.target time-sync.target
After=network-online.target time-sync.target
StartLimitIntervalSec=0

[Service]
User=meshflock
SupplementaryGroups=dialout
CacheDirectory=meshflock
Environment=NUMBA_CACHE_DIR=/var/cache/meshflock
ExecStart={HOME}/venv/bin/meshflock {program} {HOME}/bundle
Restart=always
RestartSec=1
NoNewPrivileges=true
PrivateTmp=true
ProtectHome=true
ProtectSystem=strict
ReadWritePaths={HOME}/bundle
# A core dump would hold the keys.
LimitCORE=0

[Install]
WantedBy=multi-user.target
"""
