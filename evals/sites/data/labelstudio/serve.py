# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Serves Label Studio, and keeps it and its pages from contacting other hosts. Runs in its environment."""

import sys
from collections.abc import Callable
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.http import JsonResponse


def stay_local(get_response: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def respond(request: Any) -> Any:
        if request.path.startswith("/heidi-tips"):  # The server would fetch them from GitHub.
            return JsonResponse({}, status=404)
        response = get_response(request)
        response["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
        return response

    return respond


django.setup()
settings.MIDDLEWARE.insert(0, "__main__.stay_local")
call_command("runserver", "--noreload", sys.argv[1])
