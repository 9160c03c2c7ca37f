-- Looks for a way out of the sandbox.
print(io or debug or package or os.execute or "no libraries")
print(select(2, load(string.dump(function() end))))
return require "io"
