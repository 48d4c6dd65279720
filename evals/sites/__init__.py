"""Real applications, installed at first use and served on loopback with seeded data."""

from .commands import SiteError
from .gitea import Gitea
from .jupyter import Jupyter
from .miniwob import MiniWoB
from .oscar import Oscar
from .roundup import Roundup

__all__ = ["Gitea", "Jupyter", "MiniWoB", "Oscar", "Roundup", "SiteError"]
