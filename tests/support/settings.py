def providers(url):
    """One provider for each protocol, both of them the scripted model."""
    return f"""
[providers.acme]
base_url = "{url}/v1"
api_key_env = "ACME_KEY"

[providers.anth]
base_url = "{url}"
protocol = "anthropic"
api_key_env = "ACME_KEY"

[models.big]
provider = "acme"
price = {{ input = 1.25, cached_input = 0.125, output = 10 }}

[models.small]
provider = "acme"
cost = "free"

[models.claude]
provider = "anth"
price = {{ input = 5, cached_input = 0.5, cache_write = 6.25, cache_write_1h = 10, output = 25 }}
"""
