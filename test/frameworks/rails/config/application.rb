require "rails"
require "active_record/railtie"
require "action_controller/railtie"

module Game
  class Application < Rails::Application
    config.load_defaults 6.1
    config.root = File.expand_path("..", __dir__)
    config.eager_load = false
    config.active_record.schema_format = ENV.fetch("SCHEMA_AS", "ruby").to_sym
  end
end
