"""Real widgets from npm: installed at test time, bundled, and served by a test's own site."""

import os
from pathlib import Path

from aiohttp import web

from webuncertainty.evals.sites.cache import cached
from webuncertainty.evals.sites.commands import run

ESBUILD = "esbuild@0.28.2"
_INSTALL = ("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--legacy-peer-deps", "--save-exact")
_BUNDLE = ("--bundle", "--minify", "--jsx=automatic", "--loader:.ttf=dataurl", "--define:global=window")


def installed(*packages):
    """The `node_modules` folder that holds the packages, each given as `name@version`."""

    def build(folder):
        folder.mkdir()
        (folder / "package.json").write_text("{}")
        run(*_INSTALL, *packages, cwd=folder)

    return cached("npm", sorted(packages), build) / "node_modules"


def bundled(source, *packages):
    """A folder with `main.js`, and `main.css` if any is imported, built from JSX that uses the packages."""

    def build(folder):
        esbuild, modules = installed(ESBUILD) / ".bin/esbuild", installed(*packages)
        folder.mkdir()
        (folder / "main.jsx").write_text(source, encoding="utf-8")
        run(esbuild, "main.jsx", "--outdir=.", *_BUNDLE, cwd=folder, env=os.environ | {"NODE_PATH": str(modules)})

    return cached("bundle", (source, sorted(packages), ESBUILD, _BUNDLE), build)


def serve(site, folder, prefix=""):
    """Serves each file below the folder at `prefix/its/path`."""
    for file in Path(folder).rglob("*"):
        if file.is_file():
            site[f"{prefix}/{file.relative_to(folder).as_posix()}"] = lambda _, file=file: web.FileResponse(file)


def page_with(site, body, source, *packages):
    """HTML that shows the body and then runs the bundled source, whose files the site serves from now on."""
    folder = bundled(source, *packages)
    serve(site, folder, f"/{folder.name}")
    style = f'<link rel=stylesheet href="/{folder.name}/main.css">' * (folder / "main.css").exists()
    return f'<meta charset=utf-8>{style}{body}<script src="/{folder.name}/main.js"></script>'
