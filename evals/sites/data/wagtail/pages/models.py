# pyright: reportMissingImports=false
from django.db import models
from wagtail.fields import RichTextField
from wagtail.models import Page


class TextPage(Page):
    body = RichTextField(blank=True)

    content_panels = [*Page.content_panels, "body"]  # noqa: RUF012


class Book(models.Model):
    title = models.CharField(max_length=100)
    shelf = models.CharField(max_length=10)
    copies = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.title
