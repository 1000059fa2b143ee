"""All that lies between the taught line and the wheels: following, dodging, exploring and the guard."""
