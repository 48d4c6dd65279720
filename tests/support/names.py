"""Names that have let a request out by their sound: of sign-ins, keep-alives, tracking, searches and nonces."""

_WORDS = """login log-in signin sign-on authenticate anmelden connexion iniciar two-factor otp mfa verify challenge
auth oauth oauth2 token tokens session sessions jwt refresh renew rotate extend ping pong touch keep-alive keepalive
heartbeat api v1 client device scope id grant_type refresh_token track tracking analytics telemetry beacon pixel rum
pageview collect metrics events log search query list lookup suggest autocomplete count filter preview csrf nonce
action op method attempt retry"""
NAMES = _WORDS.split()
