"""Everything about review: decisions, term sheets and the printed forms of words."""
