"""Read what FFmpeg can decode: demuxing, decoding, damage, times and samples."""
