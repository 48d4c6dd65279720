# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Adds an account, and a project with five texts to label. Runs in Label Studio's environment."""

import sys

import django
from django.apps import apps

CONFIG = """<View>
  <Text name="text" value="$text"/>
  <Choices name="sentiment" toName="text"><Choice value="Positive"/><Choice value="Negative"/></Choices>
</View>"""
TEXTS = ("It boils quickly.", "The lid broke in a week.", "Good value.", "It arrived late.", "Quiet and sturdy.")

django.setup()
email, password = sys.argv[1:]
user = apps.get_model("users.User").objects.create_user(email, password, username=email.partition("@")[0])
user.active_organization = apps.get_model("organizations.Organization").create_organization(created_by=user)
user.save()
project = apps.get_model("projects.Project").objects.create(
    title="Product reviews", label_config=CONFIG, created_by=user, organization=user.active_organization
)
for text in TEXTS:
    apps.get_model("tasks.Task").objects.create(project=project, data={"text": text})
