from .targets import Target

read = Target.read
