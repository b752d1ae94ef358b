version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  # The API follows Google's AIPs, where a method returns the resource itself.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
