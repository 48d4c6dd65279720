"""Real applications, installed at first use and served on loopback with seeded data."""

from .commands import SiteError
from .django_projects import Oscar, Wagtail
from .gitea import Gitea
from .jupyter import Jupyter
from .miniwob import MiniWoB
from .mlflow import MLflow
from .redmine import Redmine
from .roundup import Roundup
from .stockroom import Dash, Gradio, Streamlit
from .wordpress import WordPress

__all__ = [
    "Dash",
    "Gitea",
    "Gradio",
    "Jupyter",
    "MLflow",
    "MiniWoB",
    "Oscar",
    "Redmine",
    "Roundup",
    "SiteError",
    "Streamlit",
    "Wagtail",
    "WordPress",
]
