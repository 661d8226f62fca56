# frozen_string_literal: true

module Rainband
  VERSION = "0.1.0"

  # Which copy of the SDK this is, for the worker to compare with its own release.
  module Release
    # The +sdk+ of the answer to the handshake.
    def self.describe_copy
      installed = Gem::Specification.find_all_by_name("rainband").map(&:version).max if defined?(Gem::Specification)
      { release: VERSION, path: __dir__.dup.force_encoding(Encoding::UTF_8).scrub, hides: installed.to_s }
    end
  end
end
