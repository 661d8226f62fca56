# frozen_string_literal: true

# Storm's multilang API on Rainband's batched protocol. Use it in place of Storm's storm.rb.
require "rainband/storm"
