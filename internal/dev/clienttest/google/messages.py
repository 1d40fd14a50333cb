"""Drives Google's Python client for Pub/Sub against the emulator that the environment names."""

import argparse  # unittest needs Python's own, which the SDK's would hide.
import os
import queue
import sys
import unittest
from datetime import timedelta

sys.path.insert(0, os.environ["SDK_LIBRARIES"])

from google.api_core import exceptions
from google.cloud import pubsub_v1

PROJECT = "shop"
publisher = pubsub_v1.PublisherClient()
subscriber = pubsub_v1.SubscriberClient()


def subscribe(name, **settings):
    topic = publisher.create_topic(name=publisher.topic_path(PROJECT, name)).name
    request = {"name": subscriber.subscription_path(PROJECT, name), "topic": topic, **settings}
    return topic, subscriber.create_subscription(request=request).name


class PubSub(unittest.TestCase):
    def test_a_stream_keeps_the_order_of_a_key(self):
        topic, subscription = subscribe("ordered", enable_message_ordering=True)
        ordered = pubsub_v1.PublisherClient(publisher_options=pubsub_v1.types.PublisherOptions(enable_message_ordering=True))
        sent = [str(number).encode() for number in range(20)]
        for future in [ordered.publish(topic, data, ordering_key="key") for data in sent]:
            future.result()
        received = queue.Queue()

        def take(message):
            received.put(message.data)
            message.ack()

        stream = subscriber.subscribe(subscription, take)
        self.addCleanup(stream.cancel)
        self.assertEqual([received.get(timeout=60) for _ in sent], sent)
        with self.assertRaises(exceptions.NotFound):
            publisher.publish(topic + "-absent", b"").result()

    def test_a_seek_goes_by_the_publish_time(self):
        topic, subscription = subscribe("replayed", retain_acked_messages=True)
        publisher.publish(topic, b"one", colour="red").result()

        def pull():
            return subscriber.pull(request={"subscription": subscription, "max_messages": 9, "return_immediately": True}).received_messages

        message = pull()[0].message
        self.assertEqual((message.attributes["colour"], message.publish_time.microsecond % 1000), ("red", 0))
        for past, count in [(0, 1), (1, 0)]:
            subscriber.seek(request={"subscription": subscription, "time": message.publish_time + timedelta(microseconds=past)})
            self.assertEqual(len(pull()), count)


unittest.main()
