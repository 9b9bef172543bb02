# MFCCs, as Kaldi's compute-mfcc-feats --use-energy=false makes them: 25 ms frames, 100 a second.
features:
  sample_rate: 16000  # Hz. Every recording is resampled to it; 8000 suits telephone speech.
  cepstra: 13  # Coefficients kept, C0 among them.
  mel_bins: 23
  low_freq: 20.0  # Hz, the lower edge of the first mel bin.
  high_freq: 0.0  # Hz, the upper edge of the last. Zero or less counts back from half the sample rate.
  dither: 1.0  # Deviation of the noise added, on the 16-bit scale, so that digital silence has a spectrum.
