require_relative "config/environment"
Rack::Handler.get("webrick").run(Rails.application, Host: "127.0.0.1", Port: ARGV[0], AccessLog: [])
