# frozen_string_literal: true

require "json"

# Spouts and bolts for Rainband.
module Rainband
  # A tuple holds something that JSON in UTF-8 cannot carry.
  class UnsendableError < ArgumentError; end

  # The host closed its end. This is no StandardError, so that user code does not swallow it.
  class HostGone < Exception; end # rubocop:disable Lint/InheritException

  # What user code may raise at the cost of its input alone.
  FAULTS = [StandardError, ScriptError, SystemStackError].freeze
  LEVELS = %i[trace debug info warn error].freeze
end

require_relative "rainband/stdio"
Rainband::Stdio.reserve_if_hosted

require_relative "rainband/bolt"
require_relative "rainband/spout"
