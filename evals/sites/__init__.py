"""Real applications, installed at first use and served on loopback with seeded data."""

from .commands import SiteError
from .django_projects import Oscar, Wagtail
from .gitea import Gitea
from .jupyter import Jupyter
from .labelstudio import LabelStudio
from .mediawiki import MediaWiki
from .miniwob import MiniWoB
from .mlflow import MLflow
from .prefect import Prefect
from .redmine import Redmine
from .roundup import Roundup
from .stockroom import Dash, Gradio, Streamlit
from .wordpress import WordPress

__all__ = [
    "Dash",
    "Gitea",
    "Gradio",
    "Jupyter",
    "LabelStudio",
    "MLflow",
    "MediaWiki",
    "MiniWoB",
    "Oscar",
    "Prefect",
    "Redmine",
    "Roundup",
    "SiteError",
    "Streamlit",
    "Wagtail",
    "WordPress",
]
