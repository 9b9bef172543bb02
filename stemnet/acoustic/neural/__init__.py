"""The neural acoustic models, on cepstra or on a pretrained encoder. Most of its modules load torch."""

NETWORK = "network.safetensors"
# A network on cepstra answers once for this many frames of them, and one on an encoder once for this many.
NETWORK_STRIDE, ENCODER_STRIDE = 3, 4
