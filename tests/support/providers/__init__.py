"""Loopback servers that speak each provider's API and refuse what it refuses. A script gives the model's replies.

Requests, usage and exceptions follow the source of the installed SDKs, and what each model takes follows LangChain's
profiles. The schema keywords that the OpenAI and Azure servers refuse were not checked against a source. The rest:

Anthropic's schemas: https://platform.claude.com/docs/en/build-with-claude/structured-outputs/schema-rules
Azure's API versions: https://learn.microsoft.com/en-au/azure/ai-services/openai/how-to/structured-outputs
Gemini's schemas: the SDK's reference for `response_json_schema`
No `candidateCount` for Gemini: https://github.com/ENTERPILOT/GoModel/pull/863
Bedrock's schemas and errors: https://github.com/langchain-ai/langchain-aws/issues/883
Ollama's silent cut: https://github.com/ollama/ollama/pull/17944
"""

from .anthropic import Anthropic
from .bedrock import Bedrock
from .google import Google
from .ollama import Ollama
from .openai import Azure, OpenAI

SERVERS = {
    "openai": OpenAI,
    "azure": Azure,
    "anthropic": Anthropic,
    "google": Google,
    "bedrock": Bedrock,
    "ollama": Ollama,
}
