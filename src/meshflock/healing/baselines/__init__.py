"""Published methods to compare with. They need live positions and keep no safety rule, so no mission flies them."""
