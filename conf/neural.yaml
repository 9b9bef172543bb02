# Stage 7: a time-delay network, trained on the last GMM's alignments. It hears that GMM's speaker-adapted features,
# or a pretrained encoder.
neural:
  enabled: false
  # A Whisper, wav2vec2 or w2v-BERT model, by its folder or its name on the hub, such as openai/whisper-small.
  encoder: null
  encoder_layer: null         # the one that the network hears; null for Whisper's last, and 70% of the way up the others
  full_rate_layers: null      # Whisper's layers above these hear half as many frames; null for half of them
  speeds: []                  # to encode the speech at; empty for 1, 0.9 and 1.1 with under five hours, or else 1
  fine_tune: null             # whether to go on and train the encoder too; null for whenever there is a GPU
  encoder_epochs: null        # of fine-tuning; null for half of the epochs below
  encoder_learning_rate: 0.00002
  # These four follow from the hours of speech when null.
  leaves: null                # of its own tree
  layers: null
  width: null
  epochs: null
  learning_rate: 0.01
  weight_decay: 0.1
  dropout: 0.1
  # Each epoch hears the speech changed anew:
  tempo: 0.3                  # up to this much faster or slower,
  voices: 0.4                 # up to this share of the way to another speaker's voice (not with an encoder),
  distortion: 0.4             # as if adapted to its speaker with an error of this size (likewise),
  masks: 0.13                 # and with this share of its frames blanked, in short runs.
  seed: 0
  device: auto                # cpu, cuda, or auto: a GPU when there is one
  threads: null               # null for every usable core; the weights do not depend on it
