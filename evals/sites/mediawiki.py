"""The MediaWiki wiki, served from Debian's own files with settings and data of its own."""

from pathlib import Path

from .commands import debian_versions, run
from .server import PASSWORD, DatabaseServer

PACKAGES = ("mediawiki", "php-cli", "php-sqlite3")
ROOT = Path("/usr/share/mediawiki")
SETTINGS = """
$wgServer = getenv("SITE_URL");
$wgSQLiteDataDir = __DIR__;
$wgObjectCaches[CACHE_DB]["server"]["dbDirectory"] = __DIR__;
$wgLocalisationCacheConf["storeServer"]["dbDirectory"] = __DIR__;
$wgJobTypeConf["default"]["server"]["dbDirectory"] = __DIR__;
$wgCacheDirectory = __DIR__ . "/cache";
$wgPingback = $wgEnableEmail = $wgUseInstantCommons = false;
"""
MEETINGS = ("2025-02", "2025-05", "2025-09", "2025-11", "2026-03", "2026-08")
RECIPES = ("Bean stew", "Leek soup", "Plum jam", "Rye bread")


class MediaWiki(DatabaseServer):
    name = "mediawiki"
    refuses_root = True
    ready_path = "/index.php?title=Main_Page"
    database = "wiki.sqlite"
    username = "Maintainer"
    password = PASSWORD

    def _install(self) -> Path:
        self._version = debian_versions(self.name, *PACKAGES)
        return Path("/usr/bin/php")

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"SITE_URL": self.url, "MW_CONFIG_FILE": str(self._home / "LocalSettings.php")}

    def _seed(self) -> None:
        places = [f"--dbpath={self._home}", f"--confpath={self._home}", "--dbname=wiki", "--scriptpath="]
        account = [f"--pass={self.password}", "Allotment Wiki", self.username]
        self._run(ROOT / "maintenance/install.php", "--dbtype=sqlite", *places, *account)
        with (self._home / "LocalSettings.php").open("a", encoding="utf-8") as settings:
            settings.write(SETTINGS)
        pages = {f"Meeting {month}": f"Minutes of {month}.\n\n[[Category:Meetings]]" for month in MEETINGS}
        pages |= {name: f"How to make {name.lower()}.\n\n[[Category:Recipes]]" for name in RECIPES}
        for title, text in pages.items():
            edit = [self._program, ROOT / "maintenance/edit.php", "--user", self.username, title]
            run(*edit, input=text, **self._process_options())
        self._run(ROOT / "maintenance/runJobs.php")

    def _command(self) -> list[str | Path]:
        return [self._program, "-S", f"127.0.0.1:{self._port}", "-t", ROOT]
