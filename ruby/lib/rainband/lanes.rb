# frozen_string_literal: true

module Rainband
  # A message carries one route, so a bolt that takes turns between streams or tasks would write one for each tuple.
  # Routes that may reach the same task share a lane, and only the order within a lane has to be kept.
  class Lanes
    # +targets+ has the subscribers of each stream, with their groupings. Without it there is one lane.
    def initialize(targets)
      @targets = targets
      @known = {}
    end

    # The task or stream that has a route's lane to itself, or +:shared+.
    def [](route) = @known[route] ||= find(*JSON.parse("{#{route.chop}}").values_at("stream", "task"))

    private

    def find(stream, task)
      return :shared unless @targets

      stream = "default" if stream.to_s.empty?
      own = @targets.fetch(stream, {})
      return :shared if @targets.except(stream).values.any? { |others| others.any? { |bolt, _| own.key?(bolt) } }

      task && own.values.all? { |grouping| grouping["type"] == "DIRECT" } ? task : stream
    end
  end
end
