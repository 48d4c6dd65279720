# pyright: reportMissingImports=false
from django.contrib import admin

from .models import Book

admin.site.register(Book, list_display=["title", "shelf", "copies"], search_fields=["title"], ordering=["id"])
