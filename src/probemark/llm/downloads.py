"""Fetch a file from a URL, or a wheel from the package index that pip would use."""

import configparser
import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

_TIMEOUT = (10.0, 60.0)  # seconds to connect, and between bytes
_MOST_BYTES = 20_000_000


class DownloadError(Exception):
    """Its message never holds an address, since an index's address can hold a password."""


def from_url(url: str) -> bytes:
    import httpx

    content = bytearray()
    timeout = httpx.Timeout(_TIMEOUT[1], connect=_TIMEOUT[0])
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=timeout) as response:
            if not response.is_success:
                raise DownloadError(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _MOST_BYTES:
                    raise DownloadError("the server sent far more than the file holds")
    except (httpx.HTTPError, OSError) as error:
        raise DownloadError(f"the connection failed ({type(error).__name__})") from None
    return bytes(content)


def from_index(filename: str) -> bytes:
    import pypi_simple

    settings = pip_settings()
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        raise DownloadError("pip is configured to use no index")
    index, project = settings.get("index-url", pypi_simple.PYPI_SIMPLE_ENDPOINT), filename.partition("-")[0]
    try:
        if index.startswith("file:"):
            return Path(url2pathname(urlsplit(index).path), project, filename).read_bytes()
        with pypi_simple.PyPISimple(index) as client, tempfile.TemporaryDirectory() as folder:
            client.s.verify = settings.get("cert", True)
            page = client.get_project_page(project, timeout=_TIMEOUT)
            package = next((each for each in page.packages if each.filename == filename), None)
            if package is None:
                raise DownloadError("the package index does not list it")
            # The caller checks the content against a checksum of its own.
            client.download_package(package, Path(folder, filename), verify=False, timeout=_TIMEOUT)
            return Path(folder, filename).read_bytes()
    except pypi_simple.NoSuchProjectError:
        raise DownloadError("the package index does not list it") from None
    except (
        OSError,
        ValueError,
        pypi_simple.UnsupportedContentTypeError,
        pypi_simple.UnsupportedRepoVersionError,
    ) as error:
        raise DownloadError(f"the package index could not be read ({type(error).__name__})") from None


def pip_settings() -> dict[str, str]:
    """pip's options, from its configuration files and then the environment."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_pip_config_files(), encoding="utf-8")
    except (configparser.Error, UnicodeDecodeError):
        raise DownloadError("pip's configuration is damaged; `pip config list` shows where") from None
    sections = [parser[name] for name in ("global", "install", "download") if parser.has_section(name)]
    settings = {key.replace("_", "-"): value for section in sections for key, value in section.items()}
    for option, variables in {
        "index-url": ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"),
        "no-index": ("PIP_NO_INDEX",),
        "cert": ("PIP_CERT",),
    }.items():
        if value := next(filter(None, map(os.environ.get, variables)), None):
            settings[option] = value
    return settings


def _pip_config_files() -> list[Path]:
    """In pip's order: each overrides those before it."""
    import platformdirs

    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    system = [*platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep), "/etc"]
    user = [Path.home() / ".pip", Path.home() / ".config" / "pip"]
    user.append(platformdirs.user_config_path("pip", appauthor=False, roaming=True))
    folders: list[str | Path] = [*system, *([] if chosen and Path(chosen).exists() else user), sys.prefix]
    return [Path(folder, name) for folder in folders] + ([Path(chosen)] if chosen else [])
