# frozen_string_literal: true

module Rainband
  # Keeps the real stdin and stdout for the protocol alone.
  module Stdio
    # Reserves at once in a worker's child. Tests, pipes and scripts keep their stdio.
    def self.reserve_if_hosted
      reserve if ENV.delete("RAINBAND_COMPONENT") # removed, since our own children are not components
    end

    # Returns private copies of stdin and stdout, which subprocesses do not inherit.
    # Afterwards descriptor 0 is empty and descriptor 1 leads to stderr, and so to the log.
    # rubocop:disable Style/GlobalStdStream -- the descriptors are meant, whatever $stdout has become
    def self.reserve
      @reserve ||= [STDIN.dup.binmode, STDOUT.dup.binmode].tap do |_, writer|
        writer.sync = true
        STDIN.reopen(File::NULL)
        STDOUT.reopen(STDERR).sync = true
        Encoding.default_external = Encoding::UTF_8 if Encoding.default_external == Encoding::US_ASCII
      end
    end
    # rubocop:enable Style/GlobalStdStream
  end
end
