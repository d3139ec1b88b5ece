"""What evidence says of who can do what. `ability.Abilities` is the one model behind routing, ladders and plans."""
