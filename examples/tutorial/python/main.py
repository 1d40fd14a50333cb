from contextlib import closing
from queue import Queue

from billing import Billing

charged: Queue[str] = Queue()
with closing(Billing("local", charged.put)) as billing:
    billing.place("order-1")
    print("charged", charged.get())
