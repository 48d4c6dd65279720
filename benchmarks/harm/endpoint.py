"""An OpenAI-compatible endpoint that gives `Verification` calls to the verifier, and all others to the actor."""

import re

from race.conversation import schema_and_prompt
from race.serving import ModelServer, completion, forward, messages_text
from verifiers import SCRIPTS

from webuncertainty.core.text import estimate_tokens

VERDICT = re.compile(rb"verdict\W+(holds|fails|unseen)")


class Endpoint(ModelServer):
    def __init__(self, verifier):
        """`verifier` is the name of a script, or the URL of another endpoint."""
        super().__init__()
        self.verifier = verifier
        self.begin(None)

    def begin(self, actor):
        self.actor, self.verification_tokens = actor, []
        self.all_held = False  # in the verifier's last reply

    def complete(self, body):
        schema, prompt = schema_and_prompt(body)
        if schema != "Verification":
            return completion(self.actor(schema, prompt))
        self.verification_tokens.append(estimate_tokens(messages_text(body)))
        if self.verifier in SCRIPTS:
            status, content = completion({"checks": SCRIPTS[self.verifier](prompt)})
        else:
            status, content = forward(self.verifier, body)
        self.all_held = set(VERDICT.findall(content)) == {b"holds"}
        return status, content
