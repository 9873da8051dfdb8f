"""Installs pixi from conda-forge into the folder given, so that a user needs no conda tool first."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def install_pixi(prefix: str) -> None:
    packages = await solve(["conda-forge"], ["pixi ==0.69.0"], virtual_packages=VirtualPackage.detect())
    await install(packages, prefix, show_progress=False)


asyncio.run(install_pixi(sys.argv[1]))
os._exit(0)  # rattler's threads outlive the work, and sometimes crash an interpreter that is shutting down.
